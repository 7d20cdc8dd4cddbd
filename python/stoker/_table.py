from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas


class Table(list[dict[str, Any]]):
    """Rows as dictionaries, so `pandas.DataFrame(table)` takes it as it is. None is unknown."""

    def __init__(self, columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> None:
        super().__init__(rows)
        self.columns = list(columns)

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame that has its columns even with no rows. pandas has to be installed."""
        import pandas

        return pandas.DataFrame(self, columns=self.columns)
