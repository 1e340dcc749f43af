package proc

import (
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

// killedCode is the exit code of a killed process. Closing a job would give 0, which looks like success.
const killedCode = 137

// withProcess calls use with a handle to a process, if that can be opened.
func withProcess(pid int, access uint32, use func(windows.Handle)) {
	handle, err := windows.OpenProcess(access|windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err == nil {
		use(handle)
		_ = windows.CloseHandle(handle)
	}
}

func inspect(pid int) (p info, ok bool) {
	withProcess(pid, 0, func(handle windows.Handle) { p, ok = inspectHandle(handle) })
	return p, ok
}

func inspectHandle(handle windows.Handle) (info, bool) {
	var created, unused windows.Filetime
	var basic windows.PROCESS_BASIC_INFORMATION
	if windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) != nil ||
		windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation,
			unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil) != nil {
		return info{}, false
	}
	event, _ := windows.WaitForSingleObject(handle, 0)
	return info{
		pid:     int(basic.UniqueProcessId),
		parent:  int(basic.InheritedFromUniqueProcessId),
		started: created.Nanoseconds() / 1000,
		exited:  event == windows.WAIT_OBJECT_0,
	}, true
}

func kill(id ID) {
	withProcess(id.PID, windows.PROCESS_TERMINATE, func(handle windows.Handle) {
		if p, ok := inspectHandle(handle); ok && p.id() == id {
			_ = windows.TerminateProcess(handle, killedCode) // it has just ended
		}
	})
}

// readBootID returns when a volatile registry key was made. Uptime would not do: with Fast Startup it
// runs on across a shutdown.
func readBootID() string {
	const volatile = 1 // REG_OPTION_VOLATILE
	var key registry.Key
	status, _, _ := windows.NewLazySystemDLL("advapi32.dll").NewProc("RegCreateKeyExW").Call(
		uintptr(registry.CURRENT_USER), uintptr(unsafe.Pointer(windows.StringToUTF16Ptr(`Software\bridge-boot`))),
		0, 0, volatile, registry.QUERY_VALUE, 0, uintptr(unsafe.Pointer(&key)), 0)
	if status != 0 {
		return ""
	}
	defer func() { _ = key.Close() }()
	stat, err := key.Stat()
	if err != nil {
		return ""
	}
	return strconv.FormatInt(stat.ModTime().UnixNano(), 36)
}
