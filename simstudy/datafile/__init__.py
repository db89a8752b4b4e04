"""Reading users' tables. What is ambiguous is refused, with the option that settles it."""
