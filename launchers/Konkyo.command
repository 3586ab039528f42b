#!/bin/sh
# macOS: double-click to open the marking app. Untested on macOS.
cd "$(dirname "$0")/.." || exit 1
sh ./run serve "$@" || {
    printf '\nKonkyo stopped. Press Return to close. / Konkyo が停止しました。Return キーで閉じます。'
    read -r _
}
