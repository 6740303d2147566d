"""From a store or a CSV file to statistics and a report.

The participant is the unit of analysis throughout.
"""
