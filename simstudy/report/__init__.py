"""What a run shows: tables, figures and the HTML report."""
