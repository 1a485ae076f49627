"""Pages whose content a script was to write. No script is run."""
