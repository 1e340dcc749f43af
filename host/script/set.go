// Package script runs the bridge's Lua. A Set holds compiled modules and never changes; each event gets a State of its
// own from it. Host functions are declared once with Declare, and their argument checks, test doubles, editor stubs and
// reference all follow from that declaration.
package script

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridge/host/script/lua51"
)

// Limits on one Source.
const (
	maxFileBytes   = 1 << 20
	maxSourceBytes = 16 << 20
	maxEntries     = 10_000 // files and folders of any kind
)

// Error is a failure in a script, with its file and line.
type Error = lua51.Error

// Source is a folder of Lua files. A file may hold 1 MiB, and the folder 16 MiB of Lua among 10,000 entries.
type Source struct {
	Prefix string // put before each module name, such as "stdlib."
	Label  string // the folder name shown before file names in errors
	FS     fs.FS
}

// Set is a group of compiled modules. Any number of goroutines may share it.
type Set struct {
	protos  map[string]*lua.FunctionProto
	filters []string
	texts   map[string]string
}

// Compile compiles every Lua file of the sources: routes/chat.lua becomes the module "routes.chat". A later source
// replaces an earlier one's module of the same name. Hidden files, editors' leftovers and a top-level types folder are
// skipped, links are followed, and a missing folder is empty. cover may be nil.
func Compile(sources []Source, cover *lua51.Coverage) (*Set, error) {
	return new(Set).With(sources, cover)
}

// With returns a new set that holds the modules of s, and those of sources over them.
func (s *Set) With(sources []Source, cover *lua51.Coverage) (*Set, error) {
	files, texts := map[string]file{}, map[string]string{}
	for _, source := range sources {
		w := walker{Source: source, files: files, texts: texts}
		if err := w.visit(".", nil); err != nil {
			return nil, err
		}
	}
	next := &Set{protos: map[string]*lua.FunctionProto{}, filters: slices.Clone(s.filters), texts: texts}
	maps.Copy(next.protos, s.protos)
	for _, module := range slices.Sorted(maps.Keys(files)) {
		proto, err := lua51.Compile(files[module].name, files[module].text, cover)
		if err != nil {
			return nil, err
		}
		next.protos[module] = proto
		for _, match := range filterName.FindAllSubmatch(files[module].text, -1) {
			next.filters = append(next.filters, string(match[1]))
		}
	}
	slices.Sort(next.filters)
	next.filters = slices.Compact(next.filters)
	return next, nil
}

var filterName = regexp.MustCompile(`bridge\.(?:apply\(\s*["']|filter\.)(\w+)`)

// Filters returns the sorted names that the source gives to bridge.apply, or describes as a type bridge.filter.NAME.
func (s *Set) Filters() []string { return s.filters }

// Texts returns the files that the latest With compiled, by their paths within their source. The caller must not change it.
func (s *Set) Texts() map[string]string { return s.texts }

// WithFile returns a new set that also holds one file as a module. Errors call the file label.
func (s *Set) WithFile(module, label string, folder fs.FS, name string) (*Set, error) {
	w := walker{Source: Source{FS: folder}, files: map[string]file{}, texts: map[string]string{}}
	if err := w.read(name); err != nil {
		return nil, err
	}
	proto, err := lua51.Compile(label, w.files[w.module(name)].text, nil)
	next := &Set{protos: maps.Clone(s.protos), filters: s.filters}
	next.protos[module] = proto
	return next, err
}

// IsTest reports whether a file holds tests, which Compile leaves out.
func IsTest(name string) bool { return strings.HasSuffix(name, "_test.lua") }

func isScript(name string) bool { return strings.HasSuffix(name, ".lua") && !IsTest(name) }

// Embedded lists the Lua files of an embedded folder that are not tests.
func Embedded(folder fs.FS) (names []string) {
	_ = fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files can always be read
		if isScript(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// Modules returns the sorted names of the modules.
func (s *Set) Modules() []string {
	return slices.Sorted(maps.Keys(s.protos))
}

// File returns the name that errors give to a module's file, or "" if the set has no such module.
func (s *Set) File(module string) string {
	if proto := s.protos[module]; proto != nil {
		return proto.SourceName
	}
	return ""
}

type file struct {
	name string
	text []byte
}

// walker reads the Lua files of one source.
type walker struct {
	Source
	files          map[string]file   // by module
	texts          map[string]string // by path
	entries, bytes int
}

func (w *walker) visit(name string, parents []fs.FileInfo) error {
	info, err := fs.Stat(w.FS, name)
	switch {
	case err != nil && (isScript(name) || name == "." && !errors.Is(err, fs.ErrNotExist)):
		return w.unreadable(name, err)
	case err != nil:
		return nil // an absent source, or a broken link that is no script
	case info.IsDir():
		return w.folder(name, info, parents)
	case info.Mode().IsRegular() && isScript(name):
		return w.read(name)
	}
	return nil
}

func (w *walker) folder(name string, info fs.FileInfo, parents []fs.FileInfo) error {
	if name == stubFolder || among(parents, info) {
		return nil
	}
	entries, err := fs.ReadDir(w.FS, name)
	if err != nil {
		return w.unreadable(name, err)
	}
	if w.entries += len(entries); w.entries > maxEntries {
		return w.fail(name, "the scripts folder holds more than %d files; move out what is not a script", maxEntries)
	}
	for _, entry := range entries {
		if ignored(entry.Name()) {
			continue
		}
		if err := w.visit(path.Join(name, entry.Name()), append(parents, info)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) read(name string) error {
	f, err := w.FS.Open(name)
	if err != nil {
		return w.unreadable(name, err)
	}
	defer func() { _ = f.Close() }()
	// Windows editors start files with a byte order mark.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return w.unreadable(name, err)
	}
	if len(text) > maxFileBytes {
		return w.fail(name, "the file is larger than %d MiB; split it, or read the data with bridge.fs", maxFileBytes>>20)
	}
	if w.bytes += len(text); w.bytes > maxSourceBytes {
		return w.fail(name, "the scripts are larger than %d MiB in all; remove some", maxSourceBytes>>20)
	}
	w.files[w.module(name)] = file{path.Join(w.Label, name), text}
	w.texts[name] = string(text)
	return nil
}

func (w *walker) module(name string) string {
	return w.Prefix + strings.ReplaceAll(strings.TrimSuffix(name, ".lua"), "/", ".")
}

func (w *walker) unreadable(name string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return w.fail(name, "cannot be read: %v", err)
}

func (w *walker) fail(name, format string, args ...any) error {
	return &Error{File: path.Join(w.Label, name), Message: fmt.Sprintf(format, args...)}
}

// stubFolder holds type stubs for editors, which are not meant to run.
const stubFolder = "types"

// ignored reports whether a file or folder name is hidden, or is a copy made by an editor or a sync tool.
func ignored(name string) bool {
	return strings.IndexAny(name, ".#~") == 0 || strings.HasPrefix(name, "flycheck_") ||
		strings.HasSuffix(name, "_flymake.lua") || strings.Contains(name, ".sync-conflict-")
}

// among reports whether a folder is one of parents, as when a link points back up.
func among(parents []fs.FileInfo, info fs.FileInfo) bool {
	return slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) })
}
