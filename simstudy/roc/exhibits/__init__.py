"""Tables and figures that belong to one built-in study. `conf/exhibits/` names the modules."""
