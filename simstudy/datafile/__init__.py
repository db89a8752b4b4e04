"""From a file to columns of numbers and labels. What is ambiguous is refused, with the option to give."""
