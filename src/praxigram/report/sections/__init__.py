"""The sections of the report: a module for each analysis, and for each view that joins them."""
