"""The built-in plugins, by hook: numpy in, numpy out."""
