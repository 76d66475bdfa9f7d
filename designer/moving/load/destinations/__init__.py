"""Where finished documents go. `base.py` says what each must do."""
