"""The table resolver: turns any spelling of a table into one identity, and finds its real name."""
