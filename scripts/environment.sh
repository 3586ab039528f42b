#!/bin/sh
# Finds a Python that is new enough, and has it set up .venv from the requirements file named in $1.
for python in python3 python3.13 python3.12 python3.11 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        exec "$python" "$(dirname "$0")/environment.py" "$1"
    fi
done
echo "Konkyo needs Python 3.11 or later. Install it from python.org, and run this again." >&2
exit 1
