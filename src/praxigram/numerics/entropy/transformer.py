"""Eigen-entropy scaling as a scikit-learn transformer, which does not need scikit-learn."""

import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from praxigram.errors import InputError
from praxigram.numerics.angles import about, circular_mean
from praxigram.numerics.arrays import Floats
from praxigram.numerics.entropy.columns import as_table
from praxigram.numerics.entropy.scales import entropy_scales
from praxigram.wording import listed, quoted

Selection = int | str | slice | Iterable[int | str] | None

_PARAMETERS = ("angles", "base", "groups")
_OUTPUTS = ("default", "pandas", "polars")


class EntropyScaler:
    """Centre columns, and scale them so that the eigenvalues of their PCA are most even.

    Columns are chosen by number from 0, by a slice or, in a data frame, by name. They keep their
    order. `entropy_scales` describes the method.

    Parameters
    ----------
    base
        The columns that keep a scale of 1. Without any, the scaled variances average 1.
    angles
        Columns in radians, which become arc lengths about their circular mean.
    groups
        Lists of columns that share one scale.

    Attributes
    ----------
    scales_, mean_
        (columns,): the output is (X - mean_) * scales_, where angles are already arc lengths.
    angle_means_
        The circular mean of each angle, by column number.
    result_
        The `EntropyScales` of the columns outside the base.

    Examples
    --------
    >>> X = [[1, 1, 50], [1, -1, -50], [-1, 1, -50], [-1, -1, 50]]
    >>> EntropyScaler(base=[0, 1]).fit(X).scales_.round(6)
    array([1.  , 1.  , 0.02])
    """

    def __init__(
        self,
        *,
        base: Selection = None,
        angles: Selection = None,
        groups: Sequence[Selection] | None = None,
    ) -> None:
        self.base = base
        self.angles = angles
        self.groups = groups

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the means and scales of X (n, columns). y is ignored."""
        table, names = as_table(X, "X"), _names(X)
        width = table.shape[1]
        base = _select("base", self.base, width, names)
        extras = sorted(set(range(width)) - set(base))
        labels = self._labels(extras, width, names)
        angles = _select("angles", self.angles, width, names) if len(table) else []
        means = {column: circular_mean(table[:, column]) for column in angles}
        table = _with_arcs(table, means)
        self.result_ = entropy_scales(table[:, base], table[:, extras], groups=labels)
        self.scales_ = np.ones(width)
        self.scales_[extras] = self.result_.scales
        self.mean_ = table.mean(axis=0)
        self.angle_means_ = means
        self.n_features_in_ = width
        vars(self).pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def transform(self, X: ArrayLike) -> Any:
        """Scale X (n, columns), as an array unless `set_output` asks for a data frame."""
        names = self.get_feature_names_out().tolist()
        if hasattr(self, "feature_names_in_") and (given := _names(X)):
            self.get_feature_names_out(given)
        table = as_table(X, "X")
        if table.shape[1] != len(names):
            raise InputError(
                f"X has {table.shape[1]} features, but EntropyScaler is expecting {len(names)} "
                "features as input. Give the columns that it was fitted to."
            )
        scaled = (_with_arcs(table, self.angle_means_) - self.mean_) * self.scales_
        match self._output():
            case "pandas":
                pandas = import_module("pandas")
                index = X.index if isinstance(X, pandas.DataFrame) else None
                return pandas.DataFrame(scaled, columns=names, index=index)
            case "polars":
                return import_module("polars").DataFrame(scaled, names, orient="row")
        return scaled

    def fit_transform(self, X: ArrayLike, y: object = None) -> Any:
        """Fit to X, and scale it."""
        return self.fit(X).transform(X)

    def get_feature_names_out(
        self, input_features: Iterable[str] | None = None
    ) -> NDArray[np.object_]:
        """The names of the output's columns, which are those of the input."""
        if not hasattr(self, "scales_"):
            raise InputError("This EntropyScaler is not fitted yet. Call fit first.")
        known = list(getattr(self, "feature_names_in_", ()))
        numbered = [f"x{column}" for column in range(self.n_features_in_)]
        names = (known or numbered) if input_features is None else list(input_features)
        if len(names) != len(numbered) or (known and names != known):
            raise InputError(
                f"The columns are {listed(names)}, but the scaler was fitted to "
                f"{listed(known or numbered)}. Give the same ones in the same order."
            )
        return np.array(names, dtype=object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        if unknown := [quoted(name) for name in params if name not in _PARAMETERS]:
            raise InputError(
                f"EntropyScaler has no {listed(unknown)}. Use {listed(_PARAMETERS, last='or')}."
            )
        vars(self).update(params)
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """Have `transform` return an array ("default"), or a "pandas" or "polars" data frame."""
        if transform is None:
            return self
        if transform not in _OUTPUTS:
            raise InputError(
                f"There is no output {quoted(transform)}. Use {listed(_OUTPUTS, last='or')}."
            )
        self._sklearn_output_config = {"transform": transform}  # the name that `clone` copies
        return self

    def __sklearn_tags__(self) -> Any:
        utils = import_module("sklearn.utils")  # only scikit-learn calls this
        return utils.Tags(
            estimator_type=None,
            target_tags=utils.TargetTags(required=False),
            transformer_tags=utils.TransformerTags(),
        )

    def __repr__(self) -> str:
        given = (f"{name}={it!r}" for name, it in self.get_params().items() if it is not None)
        return f"EntropyScaler({', '.join(given)})"

    def _output(self) -> str:
        if hasattr(self, "_sklearn_output_config"):
            return self._sklearn_output_config["transform"]
        sklearn = sys.modules.get("sklearn")
        return str(sklearn.get_config()["transform_output"]) if sklearn else "default"

    def _labels(self, extras: list[int], width: int, names: list[str]) -> list[int]:
        """For each extra column, the first column of its group."""
        groups = () if self.groups is None else self.groups
        if not np.iterable(groups) or any(np.isscalar(group) for group in groups):
            raise InputError("groups must be a list of lists of columns, such as [[2, 3], [4, 5]].")
        labels: dict[int, int] = {}
        for group in groups:
            members = _select("groups", group, width, names)
            if taken := [c for c in members if c in labels or c not in extras]:
                raise InputError(
                    f"Column {quoted(names[taken[0]]) if names else taken[0]} is in a group, and "
                    "also in the base or another group. List it once."
                )
            labels |= dict.fromkeys(members, min(members, default=0))
        return [labels.get(column, column) for column in extras]


def _names(table: object) -> list[str]:
    names = list(getattr(table, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def _select(option: str, selection: Selection, width: int, names: list[str]) -> list[int]:
    if selection is None:
        return []
    if isinstance(selection, slice):
        try:
            return list(range(width)[selection])
        except (TypeError, ValueError):
            raise InputError(f"{option} is {selection}. Slice by column numbers.") from None
    several = isinstance(selection, Iterable) and not isinstance(selection, str)
    items: Any = selection if several else [selection]
    return sorted({_number(option, item, width, names) for item in items})


def _number(option: str, column: object, width: int, names: list[str]) -> int:
    if isinstance(column, str) and column in names:
        return names.index(column)
    if (
        isinstance(column, int | np.integer)
        and type(column) is not bool
        and -width <= column < width
    ):
        return int(column) % width
    by_name = f", or a name: {listed(map(quoted, names), last='or')}" if names else ""
    raise InputError(
        f"{option} names the column {quoted(column)}, which X lacks. "
        f"Give a number from 0 to {width - 1}{by_name}."
    )


def _with_arcs(table: Floats, means: dict[int, float]) -> Floats:
    table = table.copy() if means else table
    for column, mean in means.items():
        table[:, column] = about(table[:, column], mean)
    return table
