package proc

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// MakePrivate closes a file or folder to everyone but its owner. What a folder holds inherits that.
func MakePrivate(path string) error {
	stat, err := os.Stat(path)
	if err != nil {
		return err
	}
	// Setting a folder's list visits every file below it.
	if private, _ := IsPrivate(path); private {
		return nil
	}
	inherit := ""
	if stat.IsDir() {
		inherit = "OICI"
	}
	if err := grantUserOnly(path, inherit); err != nil {
		return fmt.Errorf("make %s private: %w", path, err)
	}
	return nil
}

func grantUserOnly(path, inherit string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString(fmt.Sprintf("D:P(A;%s;FA;;;%s)", inherit, user.User.Sid))
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(path, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
}

// IsPrivate reports whether a file or folder is closed to everyone but its owner and the system itself.
func IsPrivate(path string) (bool, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return false, err
	}
	descriptor, err := windows.GetNamedSecurityInfo(path, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return false, &os.PathError{Op: "read the permissions of", Path: path, Err: err}
	}
	list, _, _ := descriptor.DACL()
	if list == nil { // a missing list admits everyone
		return false, nil
	}
	for i := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(list, i, &entry); err != nil {
			return false, err
		}
		who := (*windows.SID)(unsafe.Pointer(&entry.SidStart))
		if entry.Header.AceType == windows.ACCESS_ALLOWED_ACE_TYPE &&
			!who.Equals(user.User.Sid) && !who.IsWellKnown(windows.WinLocalSystemSid) {
			return false, nil
		}
	}
	return true, nil
}
