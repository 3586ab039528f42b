@echo off
rem Windows: double-click to open the marking app, or drop a sheet on this file. Untested on Windows.
title Konkyo
cd /d "%~dp0.."
call "%~dp0..\run.cmd" serve %*
if errorlevel 1 pause
