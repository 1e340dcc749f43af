package proc

import "golang.org/x/sys/unix"

func inspect(pid int) (info, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return info{}, false
	}
	return rowInfo(row), true
}

func processes() []info {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]info, len(rows))
	for i := range rows {
		all[i] = rowInfo(&rows[i])
	}
	return all
}

func rowInfo(row *unix.KinfoProc) info {
	const zombie = 5 // SZOMB
	return info{
		pid:     int(row.Proc.P_pid),
		parent:  int(row.Eproc.Ppid),
		group:   int(row.Eproc.Pgid),
		started: row.Proc.P_starttime.Nano() / 1000,
		exited:  row.Proc.P_stat == zombie,
	}
}

// environment returns a process's arguments and variables, separated by zero bytes, or nothing for another user's.
func environment(pid int) []byte {
	env, _ := unix.SysctlRaw("kern.procargs2", pid)
	return env
}

func readBootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
