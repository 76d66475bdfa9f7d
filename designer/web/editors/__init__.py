"""The forms that change a design. `base` says how they work; `views.save` serves them all."""
