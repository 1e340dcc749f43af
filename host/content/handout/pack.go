package handout

import (
	"archive/zip"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bridge/host/chat/telegram"
	"bridge/host/config"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
	"bridge/host/sys/secret"
)

// The codes that Pack's errors carry, for fault.Code.
const (
	Secret = "secret"
	Empty  = "empty"
	TooBig = "too_big"
)

const (
	// A folder with more entries, or more bytes before compression, is refused.
	maxEntries = 50_000
	maxBytes   = 1 << 30
	// maxNamed is how many of the things that were left out are named.
	maxNamed = 5
)

// Packed is a file or folder that is ready to send.
type Packed struct {
	Path    string   `json:"path" at:"file" doc:"The copy to send, which lasts until the handler ends."`
	Name    string   `json:"name" doc:"The name to send it under."`
	Source  string   `json:"source" at:"folder" doc:"The absolute path of what was packed."`
	Files   int      `json:"files,omitempty" doc:"For a folder, how many files its zip holds."`
	LeftOut int      `json:"left_out,omitempty" doc:"How many secrets, links, .git folders and unreadable files the zip lacks."`
	Named   []string `json:"named,omitempty" doc:"The first five of those."`
}

type packer struct {
	Packed
	Guard
	ctx     context.Context
	redact  func(string) string
	entries int
	bytes   int64
}

// Pack copies the file at an absolute path into dir, or zips the folder there. Besides what a Guard refuses, a file
// counts as secret if it holds a private key, a bot's token or one of the bridge's keys.
func Pack(ctx context.Context, cfg *config.Config, source, dir string) (Packed, error) {
	p := &packer{Packed: Packed{Source: source, Name: filepath.Base(source)}, Guard: NewGuard(cfg.Paths), ctx: ctx, redact: cfg.Redact}
	resolved, err := filepath.EvalSymlinks(source)
	if err != nil {
		return p.Packed, err
	}
	info, err := os.Stat(resolved)
	switch {
	case err != nil:
	case p.Refuses(source, resolved):
		err = fault.New(Secret, "%s is a secret", source)
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(resolved), "/"), isHistory):
		err = fault.New(Secret, "%s is part of a repository's history", source)
	case info.IsDir():
		p.Name += ".zip"
		p.Path, err = files.Create(dir, "", func(out *os.File) error { return p.zip(out, resolved) })
	case !info.Mode().IsRegular() || info.Size() == 0:
		err = fault.New(Empty, "%s has nothing to send", source)
	case info.Size() > telegram.MaxUpload:
		err = p.tooBig()
	default:
		p.Path, err = files.Create(dir, "", func(out *os.File) error { return p.copy(out, resolved, info.Size()) })
	}
	return p.Packed, err
}

// isHistory knows the folder that keeps every secret that was ever committed, and the passwords in remotes' addresses.
func isHistory(name string) bool { return strings.EqualFold(name, ".git") }

// privateKey matches the start of a key in PEM or PGP form, also inside JSON, and no mere mention of one.
var privateKey = regexp.MustCompile(`PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[A-Z][\w-]+: .*)+[A-Za-z0-9+/]{40}`)

func (p *packer) tooBig() error {
	return fault.New(TooBig, "%s is too big for Telegram's limit of 50 MB", p.Source)
}

func (p *packer) copy(out io.Writer, path string, size int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := p.screen(io.NewSectionReader(file, 0, size)); err != nil {
		return err
	}
	_, err = io.Copy(out, io.LimitReader(file, size))
	return err
}

// screen reads a file through, and fails if a key is in it.
func (p *packer) screen(file *io.SectionReader) error {
	const step, overlap = 1 << 20, 4 << 10 // no key is cut in two
	buffer := make([]byte, min(file.Size(), step+overlap))
	for at := int64(0); at < file.Size() && p.ctx.Err() == nil; at += step {
		n, err := file.ReadAt(buffer, at)
		if err != nil && err != io.EOF {
			return err
		}
		if part := string(buffer[:n]); p.redact(part) != part || privateKey.MatchString(part) {
			return fault.New(Secret, "%s holds a key", p.Source)
		}
	}
	return p.ctx.Err()
}

// zip reads through a root, so that a link which appears meanwhile cannot lead out of the folder.
func (p *packer) zip(out *os.File, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	own, err := out.Stat()
	if err != nil {
		return err
	}
	p.private = append(p.private, own) // the folder may hold the zip itself
	archive := zip.NewWriter(&bounded{out, telegram.MaxUpload, p.tooBig()})
	if err := p.addTree(archive, root, "."); err != nil {
		return err
	} else if p.Files == 0 {
		return fault.New(Empty, "%s has nothing to send", p.Source)
	}
	return archive.Close()
}

func (p *packer) addTree(archive *zip.Writer, root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if p.entries++; p.entries > maxEntries {
		return p.tooBig()
	}
	full := filepath.Join(root.Name(), name)
	// The folders above have been judged already, and no secret's name has more than two parts.
	if err != nil || p.IsPrivate(info) || secret.Is(filepath.Base(filepath.Dir(full))+"/"+filepath.Base(full)) || secret.HoldsToken(full) {
		return p.leaveOut(name)
	}
	if info.Mode().IsRegular() {
		return p.addFile(archive, root, name, info)
	} else if !info.IsDir() || isHistory(filepath.Base(full)) {
		return p.leaveOut(name)
	}
	entries, err := fs.ReadDir(root.FS(), name)
	if err != nil {
		return p.leaveOut(name)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = p.addTree(archive, root, path.Join(name, entries[i].Name()))
	}
	return err
}

func (p *packer) addFile(archive *zip.Writer, root *os.Root, name string, info fs.FileInfo) error {
	if p.bytes += info.Size(); p.bytes > maxBytes {
		return p.tooBig()
	}
	file, err := root.Open(name)
	if err != nil {
		return p.leaveOut(name)
	}
	defer func() { _ = file.Close() }()
	if p.screen(io.NewSectionReader(file, 0, info.Size())) != nil {
		return p.leaveOut(name)
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	entry, err := archive.CreateHeader(header)
	if p.Files++; err == nil {
		// No more than its size, which is 0 for the files that show a process's environment and memory.
		_, err = io.Copy(entry, io.LimitReader(file, info.Size()))
	}
	return err
}

// leaveOut takes note of something that the zip lacks. It fails only if the work has been stopped.
func (p *packer) leaveOut(name string) error {
	if p.LeftOut++; p.LeftOut <= maxNamed {
		p.Named = append(p.Named, name)
	}
	return p.ctx.Err()
}

// bounded is a writer that fails once it is given more than it has room for.
type bounded struct {
	io.Writer
	room int
	full error
}

func (b *bounded) Write(data []byte) (int, error) {
	if b.room -= len(data); b.room < 0 {
		return 0, b.full
	}
	return b.Writer.Write(data)
}
