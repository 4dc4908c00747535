# Tells the person, and not the model, when the plugin has no Backstory to run.
command -v backstory >/dev/null || [ -x "${BACKSTORY_HOME:-$HOME/.backstory}/bin/backstory" ] ||
    cat "$CLAUDE_PLUGIN_ROOT/missing.json"
