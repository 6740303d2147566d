"""From a study's store, or a table of measurements, to statistics, a report and CSV files.

`analyze` does it all in one call, which `pipeline` spells out: `data` reads the source into one
long table, `stats` tests it, and `report` writes the results up. `export` writes a store as CSV
files. The participant is the unit of analysis throughout.
"""

from opaque_ros.study.analysis.pipeline import Analysis, analyze

__all__ = ["Analysis", "analyze"]
