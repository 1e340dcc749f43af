package api

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/host/script"
	"bridge/host/sys/atomicfile"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

const (
	maxFSBytes   = 16 << 20
	maxFSEntries = 50_000
	maxFSPath    = 4096
	maxFSLinks   = 40
)

type fsPath struct {
	Path string `json:"path" doc:"The path."`
}

type fsContent struct {
	fsPath
	Content string `json:"content" doc:"The bytes to write, up to 16 MiB."`
}

type fsEntry struct {
	Name     string    `json:"name" doc:"The last part of the path."`
	Path     string    `json:"path" doc:"The absolute path."`
	Type     string    `json:"type" enum:"file,folder,other" doc:"What it is, or what it links to."`
	Size     int64     `json:"size" doc:"The size in bytes."`
	Modified time.Time `json:"modified" doc:"When it last changed."`
}

var fsModule = module("fs",
	"Files and folders.\n\n"+
		"`~` is the user's home, and a relative path starts in the bridge's `workspace` folder. "+
		"The bridge's own `.env` and `state` folder are refused, by whatever path, as are `/proc/*/environ` and `/proc/*/mem`.\n\n"+
		`The codes of failure are "not_found", "denied", "too_large" and "failed".`,
	script.DeclareClass[fsEntry]("fs.Entry", "A file or folder."),
	declare("read", script.Effect, "Reads a file of up to 16 MiB.\n\nReturns its bytes.", fsRead),
	declare("write", script.Effect, `Replaces a file in one step, so that no reader sees half of it.

		Missing folders are made. A new file is private to the user.`, fsWrite),
	declare("append", script.Effect, "Adds to the end of a file, making it and its folders if need be.", fsAppend),
	declare("list", script.Effect, "Lists a folder of up to 50,000 entries.\n\nReturns them sorted by name.", fsList),
	declare("stat", script.Effect, "Describes a file or folder.", fsStat),
	declare("remove", script.Effect, "Removes a file, a link or an empty folder.", fsRemove),
	declare("mkdir", script.Effect, "Makes a folder and its parents, unless it is there.", fsMkdir),
)

// absPath expands ~ and puts a relative path under the workspace.
func (e *Env) absPath(path string) (string, error) {
	switch {
	case path == "":
		return "", script.Misuse("the path is empty")
	case len(path) > maxFSPath:
		return "", fault.New("too_large", "the path is longer than %d bytes", maxFSPath)
	case files.Computer(path) != "":
		return "", fault.New("elsewhere", "%s is on another computer, where this function cannot reach", path)
	case path[0] == '~' && (len(path) == 1 || os.IsPathSeparator(path[1])):
		home, err := os.UserHomeDir()
		return filepath.Join(home, path[1:]), err
	case filepath.VolumeName(path) != "" || os.IsPathSeparator(path[0]):
		return filepath.Abs(path)
	}
	return filepath.Join(e.Config.Workspace, path), nil
}

// openPath turns a script's path into the one to open: absolute and free of links, though it need not exist. It
// refuses the bridge's .env and state folder. Its errors are ready to return to Lua.
func (e *Env) openPath(path string) (string, error) {
	abs, err := e.absPath(path)
	if err != nil {
		return "", err
	}
	resolved, err := resolveLinks(abs, 0)
	if err != nil {
		return "", fsFailure(err)
	}
	if isProcessSecret(resolved) {
		return "", fault.New("denied", "%s shows a process's environment or memory, which scripts cannot use", path)
	}
	// Windows editors save .env as .env.txt, which the bridge then reads.
	for _, private := range []string{e.Config.Env, e.Config.Env + ".txt", e.Config.State} {
		if private, err = resolveLinks(private, 0); err != nil {
			return "", fsFailure(err)
		}
		if isWithin(resolved, private) {
			return "", fault.New("denied", "%s belongs to the bridge's .env or state, which scripts cannot use", path)
		}
	}
	return resolved, nil
}

// isProcessSecret reports whether a resolved path is one through which Linux shows a process's, or a thread's, secrets.
func isProcessSecret(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(path, "/proc/") && (name == "environ" || name == "mem")
}

// resolveLinks is filepath.EvalSymlinks for a path whose end may be missing, or be a link to something missing.
func resolveLinks(path string, links int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path || links > maxFSLinks {
		return resolved, err
	}
	parent, err := resolveLinks(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return resolveLinks(filepath.Clean(target), links+1)
}

// isWithin reports whether path is root or lies under it. It compares names, since root may not exist yet, and
// identities, since a file can have other names. Windows ignores dots and spaces that end a name, and reads what
// follows a colon as a stream of the same file.
func isWithin(path, root string) bool {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		name, _, _ := strings.Cut(filepath.Base(path), ":")
		named := strings.EqualFold(strings.TrimRight(name, ". "), filepath.Base(root))
		if named && samePlace(filepath.Dir(path), filepath.Dir(root)) || files.Same(path, root) {
			return true
		}
	}
	return false
}

func samePlace(a, b string) bool { return strings.EqualFold(a, b) || files.Same(a, b) }

func fsFailure(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.New("not_found", "%v", err)
	case errors.Is(err, fs.ErrPermission):
		return fault.New("denied", "%v", err)
	}
	return err
}

// openRegular is openPath for a regular file or a new one. Opening a pipe or a device could block for ever.
func (e *Env) openRegular(path string) (string, error) {
	resolved, err := e.openPath(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return "", fault.New("failed", "%s is not a regular file", path)
	}
	return resolved, nil
}

// readAtMost reads r to its end, or fails with "too_large", naming what it is.
func readAtMost(r io.Reader, limit int64, what string) (string, error) {
	content, err := files.ReadAtMost(r, limit, fault.New("too_large", "%s is larger than %d MiB", what, limit>>20))
	return string(content), err
}

func fsRead(c call, a fsPath) (string, error) {
	path, err := c.openRegular(a.Path)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fsFailure(err)
	}
	defer func() { _ = file.Close() }()
	return readAtMost(file, maxFSBytes, a.Path)
}

// prepare checks a write, makes its folders and returns the path to write to.
func (a fsContent) prepare(c call) (string, error) {
	if len(a.Content) > maxFSBytes {
		return "", fault.New("too_large", "the content is larger than %d MiB", maxFSBytes>>20)
	}
	path, err := c.openRegular(a.Path)
	if err != nil {
		return "", err
	}
	return path, fsFailure(os.MkdirAll(filepath.Dir(path), 0o700))
}

func fsWrite(c call, a fsContent) (none, error) {
	path, err := a.prepare(c)
	if err != nil {
		return none{}, err
	}
	return none{}, fsFailure(atomicfile.Write(path, []byte(a.Content)))
}

func fsAppend(c call, a fsContent) (none, error) {
	path, err := a.prepare(c)
	if err != nil {
		return none{}, err
	}
	open := func(flag int) (*os.File, error) { return os.OpenFile(path, flag|os.O_CREATE, 0o600) }
	return none{}, fsFailure(atomicfile.Append(open, strings.NewReader(a.Content)))
}

func fsList(c call, a fsPath) ([]fsEntry, error) {
	path, err := c.openPath(a.Path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return nil, fault.New("failed", "%s is not a folder", a.Path)
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil, fsFailure(err)
	}
	defer func() { _ = folder.Close() }()
	names, err := folder.Readdirnames(maxFSEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fsFailure(err)
	}
	if len(names) > maxFSEntries {
		return nil, fault.New("too_large", "%s has more than %d entries", a.Path, maxFSEntries)
	}
	slices.Sort(names)
	entries := make([]fsEntry, len(names))
	for i, name := range names {
		entries[i], _ = describeEntry(filepath.Join(path, name)) // a broken link is still an entry
	}
	return entries, nil
}

func describeEntry(path string) (fsEntry, error) {
	entry := fsEntry{Name: filepath.Base(path), Path: path, Type: "other"}
	info, err := os.Stat(path)
	if err != nil {
		return entry, fsFailure(err)
	}
	if info.IsDir() {
		entry.Type = "folder"
	} else if info.Mode().IsRegular() {
		entry.Type = "file"
	}
	entry.Size, entry.Modified = info.Size(), info.ModTime()
	return entry, nil
}

func fsStat(c call, a fsPath) (fsEntry, error) {
	path, err := c.openPath(a.Path)
	if err != nil {
		return fsEntry{}, err
	}
	return describeEntry(path)
}

func fsRemove(c call, a fsPath) (none, error) {
	path, err := c.absPath(a.Path)
	if err != nil {
		return none{}, err
	}
	// A link is removed itself, so both what it names and the folder that holds it must be allowed.
	for _, checked := range []string{path, filepath.Dir(path)} {
		if _, err := c.openPath(checked); err != nil {
			return none{}, err
		}
	}
	return none{}, fsFailure(os.Remove(path))
}

func fsMkdir(c call, a fsPath) (none, error) {
	path, err := c.openPath(a.Path)
	if err != nil {
		return none{}, err
	}
	return none{}, fsFailure(os.MkdirAll(path, 0o700))
}
