"""From a built-in study or a YAML file, with overrides, to a frozen and validated `Study`."""
