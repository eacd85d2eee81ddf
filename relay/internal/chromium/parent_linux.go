package chromium

import "syscall"

// endWithParent covers a browser that is not yet reading its pipe. SIGTERM lets it save a persistent profile.
func endWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGTERM }
