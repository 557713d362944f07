"""All wording, charts and pages.

`sentences` turns findings into words. The offline HTML report is made in two steps: `contents`
turns an analysis into sections of plain blocks, and `page` sets those in autoescaped templates,
with the styles and scripts inlined.
"""
