@echo off
rem Runs `konkyo` with these arguments, after setting up .venv if need be.
setlocal
set "python=py -3"
where py >nul 2>nul || set "python=python"
%python% -c "import sys; sys.exit(sys.version_info < (3, 11))" || (
    echo Konkyo needs Python 3.11 or later. Install it from python.org, and run this again.
    exit /b 1
)
%python% "%~dp0scripts\environment.py" requirements.txt %* || exit /b 1
"%~dp0.venv\Scripts\python.exe" -m konkyo %*
