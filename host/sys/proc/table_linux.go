package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

func inspect(pid int) (info, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The second field is the program's name, which may hold spaces and brackets.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, parent, group, threads, started = 0, 1, 2, 17, 19
	if err != nil || len(fields) <= started {
		return info{}, false
	}
	// The first thread shows as a zombie while the others still run and hold the files.
	p := info{pid: pid, exited: fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1"}
	p.parent, _ = strconv.Atoi(fields[parent])
	p.group, _ = strconv.Atoi(fields[group])
	p.started, _ = strconv.ParseInt(fields[started], 10, 64)
	return p, true
}

func processes() []info {
	entries, _ := os.ReadDir("/proc")
	var all []info
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := inspect(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all
}

// environment returns a process's variables, separated by zero bytes, or nothing for another user's.
func environment(pid int) []byte {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return env
}

func readBootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}
