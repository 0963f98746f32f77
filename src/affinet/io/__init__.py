"""Files in; saved fits and result folders out."""
