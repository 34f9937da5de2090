"""The pool of worker processes, which runs the units of a study and measures images."""
