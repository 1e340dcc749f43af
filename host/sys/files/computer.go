package files

import (
	"regexp"
	"sync"
)

// A path on another computer is that computer's name, a colon and the absolute path there, as in laptop:/code/shop.
// A name has two letters at least, so a Windows drive is none.
var elsewhere = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^([a-z][a-z0-9-]{1,31}):((?:/|\\\\|[A-Za-z]:[\\/]).*)$`)
})

// Where splits a path into its computer's name, which is empty for this one, and the path there.
func Where(path string) (computer, there string) {
	if match := elsewhere().FindStringSubmatch(path); match != nil {
		return match[1], match[2]
	}
	return "", path
}

// Computer returns the first result of Where.
func Computer(path string) string {
	computer, _ := Where(path)
	return computer
}

// On spells a path of another computer's. Whatever that path is, the result names none on this or any third computer.
func On(computer, path string) string {
	if Computer(computer+":"+path) == "" {
		path = "/" + path
	}
	return computer + ":" + path
}
