package sandbox

import (
	"fmt"
	"strings"
)

// seatbeltBase is what any program needs on macOS. It has no service that starts programs or holds passwords.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (subpath "/private/var/db/dyld"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.system.logger") (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.trustd.agent"))
`

// seatbelt returns the profile that puts a program in the box on macOS. Of the rules that fit, the last counts.
func (b Box) seatbelt(proxyPort int) string {
	profile := seatbeltBase + fmt.Sprintf("(allow network-outbound (remote ip \"localhost:%d\"))\n", proxyPort)
	rule := func(verdict, filter string, paths []string) {
		for _, path := range paths {
			profile += fmt.Sprintf("(%s (%s \"%s\"))\n", verdict, filter, strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path))
		}
	}
	rule("allow file-read*", "subpath", b.Read)
	rule("allow file-read* file-write*", "subpath", b.Write)
	rule("deny file-write*", "subpath", b.Keep)
	rule("deny file-read* file-write*", "subpath", b.Hide)
	rule("deny file-write-unlink", "literal", b.pinned())
	return profile
}
