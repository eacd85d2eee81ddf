package unpacked

import (
	"os"
	"runtime"
	"strings"
)

// LoadingAdvice says, in whole lines, how to get the folder into a browser.
func LoadingAdvice(dir string) string {
	advice := "Open chrome://extensions, turn on Developer mode, choose Load unpacked, and pick that folder.\n"
	if runtime.GOOS != "linux" {
		return advice
	}
	if distribution := os.Getenv("WSL_DISTRO_NAME"); distribution != "" {
		return advice + "A browser on Windows finds this WSL folder at " + windowsPath(distribution, dir) + "\n" +
			"If it refuses that, write it to the Windows drive: --dir /mnt/c/Users/NAME/relayd-extension\n"
	}
	if strings.Contains(dir, "/.") {
		advice += "A snap or Flatpak browser cannot read hidden folders. For one of those, add --dir ~/relayd-extension\n"
	}
	return advice
}

func windowsPath(distribution, dir string) string {
	if rest, mounted := strings.CutPrefix(dir, "/mnt/"); mounted && strings.Index(rest, "/") == 1 {
		return strings.ToUpper(rest[:1]) + ":" + strings.ReplaceAll(rest[1:], "/", `\`)
	}
	return `\\wsl.localhost\` + distribution + strings.ReplaceAll(dir, "/", `\`)
}
