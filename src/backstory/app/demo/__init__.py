"""The invented history that `ui --demo` shows."""
