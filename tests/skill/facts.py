"""Look up the findings of a part of the skill analysis."""


def fact(part, code):
    """The one finding with this code."""
    (found,) = (one for one in part.facts if one.code == f"skill.{code}")
    return found


def codes(part):
    return [one.code.removeprefix("skill.") for one in part.facts]
