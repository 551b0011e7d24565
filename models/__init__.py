"""Everything that is learned from traffic."""

from typing import TYPE_CHECKING

__all__ = ["fit"]

if TYPE_CHECKING:
    from minpath.models.predictors.fit import fit
else:

    def __getattr__(name: str) -> object:
        """Import `fit` on first use: it needs scipy, which a serving worker must not load."""
        if name != "fit":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from minpath.models.predictors.fit import fit

        return fit
