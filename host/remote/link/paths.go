package link

import (
	"errors"
	"reflect"
	"strings"

	"bridge/host/sys/files"
)

// A field that holds a path, or a list of them, says with the tag `at` what becomes of that on another computer.
const (
	// A folder stays where it is. The hub spells it as files.On does, and its own computer plainly.
	folderMark = "folder"
	// A file travels, and arrives under another path.
	fileMark = "file"
)

// marked returns the strings in a value that have a mark, and are not absent. They can be set if value is a pointer.
func marked(value any, mark string) (found []reflect.Value) {
	var walk func(v reflect.Value, tag reflect.StructTag)
	walk = func(v reflect.Value, tag reflect.StructTag) {
		switch v.Kind() { //nolint:exhaustive // no other kind holds a path
		case reflect.String:
			required := mark == folderMark && !strings.Contains(tag.Get("json"), ",omit")
			if tag.Get("at") == mark && (v.Len() > 0 || required) {
				found = append(found, v)
			}
		case reflect.Pointer, reflect.Interface:
			walk(v.Elem(), tag)
		case reflect.Slice:
			for i := 0; v.Type().Elem().Kind() != reflect.Uint8 && i < v.Len(); i++ {
				walk(v.Index(i), tag)
			}
		case reflect.Struct:
			for field, inner := range v.Fields() {
				if field.IsExported() || field.Anonymous {
					walk(inner, field.Tag)
				}
			}
		}
	}
	walk(reflect.ValueOf(value), "")
	return found
}

// respell gives the folders that have come from a computer its name, or at the other end takes that off.
func respell(value any, computer string) {
	for _, path := range marked(value, folderMark) {
		if _, there := files.Where(path.String()); computer == "" {
			path.SetString(there)
		} else {
			path.SetString(files.On(computer, path.String()))
		}
	}
}

// Where returns the computer that the folders in a value are on, or "" for this one.
func Where(value any) (computer string, err error) {
	for i, path := range marked(value, folderMark) {
		if i > 0 && files.Computer(path.String()) != computer {
			return "", errors.New("those folders are on different computers")
		}
		computer = files.Computer(path.String())
	}
	return computer, nil
}

// Files returns the paths of the files that travel with a value, for the caller to change.
func Files(value any) (paths []*string) {
	for _, path := range marked(value, fileMark) {
		paths = append(paths, path.Addr().Interface().(*string))
	}
	return paths
}
