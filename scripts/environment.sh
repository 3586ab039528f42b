#!/bin/sh
# Finds a Python, and has it run environment.py with these arguments. One that the pinned packages cover comes first.
for newest in 14 99; do
    for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
        if "$python" -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, $newest))" 2>/dev/null; then
            exec "$python" "$(dirname "$0")/environment.py" "$@"
        fi
    done
done
echo "Konkyo needs Python 3.11 or later. Install it from python.org, and run this again." >&2
exit 1
