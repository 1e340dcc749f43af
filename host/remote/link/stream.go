package link

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/yamux"

	"bridge/host/control"
	"bridge/host/sys/fault"
	"bridge/host/sys/files"
)

// The limits on one frame: on its JSON, and on the files that follow it.
const (
	MaxFrame  = control.MaxRequest
	maxFiles  = 100
	maxCarted = 256 << 20
)

var (
	errLongFrame = fault.New("too_large", "that is over the limit of %d MB for one message between computers", MaxFrame>>20)
	errBigFiles  = fault.New("too_large", "that is over the limit of %d files and %d MB for one message between computers", maxFiles, maxCarted>>20)
)

// frame goes as four bytes of length and its JSON, followed by the content of its files.
type frame struct {
	Body  json.RawMessage `json:"body,omitempty"`
	Sizes []uint32        `json:"sizes,omitempty"`
	Code  string          `json:"code,omitempty"`
	Error *control.Error  `json:"error,omitempty"`
}

func (f frame) checkFiles() error {
	var total int64
	for _, size := range f.Sizes {
		total += int64(size)
	}
	if len(f.Sizes) > maxFiles || total > maxCarted {
		return errBigFiles
	}
	return nil
}

// Stream is one call. One goroutine may send while another receives.
type Stream struct {
	Dir    string // where the files that it receives go. Without one they are refused.
	link   *Link
	conn   *yamux.Stream
	closed func()
}

// Close hangs up, unless the daemon is stopping: the other side must take that for a broken link, and keep what waits.
func (s *Stream) Close() {
	if s.closed != nil {
		s.closed()
	}
	if _ = s.conn.SetDeadline(time.Now()); s.link.life.Err() == nil {
		_ = s.conn.Close()
	}
}

// AfterCall has f called once the handler's result has been sent.
func (s *Stream) AfterCall(f func()) { s.closed = f }

// UntilHungUp returns a context that ends when the caller does. Nothing can be received afterwards.
func (s *Stream) UntilHungUp(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if _, _ = io.Copy(io.Discard, s.conn); s.link.session.IsClosed() {
			cancel(ErrLost)
		}
		cancel(nil)
	}()
	return ctx
}

// Send sends a value, with the files that it marks.
func (s *Stream) Send(value any) error {
	body, err := control.Marshal(value)
	if err != nil {
		return err
	}
	f := frame{Body: json.RawMessage(s.link.Redact(string(body)))}
	var contents []io.Reader
	for _, path := range marked(value, fileMark) {
		file, err := os.Open(path.String())
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		f.Sizes, contents = append(f.Sizes, uint32(min(info.Size(), maxCarted+1))), append(contents, file)
	}
	return s.write(f, contents)
}

func (s *Stream) sendAll(values []any) (err error) {
	for i := 0; err == nil && i < len(values); i++ {
		err = s.Send(values[i])
	}
	return err
}

func (s *Stream) fail(err error) error {
	failure := &control.Error{Exit: control.Failed, Message: s.link.Redact(err.Error())}
	if e, ok := errors.AsType[*control.Error](err); ok {
		failure.Exit = e.Exit
	}
	return s.write(frame{Code: fault.Code(err), Error: failure}, nil)
}

func (s *Stream) write(f frame, contents []io.Reader) error {
	data, err := control.Marshal(f)
	if err = cmp.Or(err, f.checkFiles()); err != nil {
		return err
	} else if len(data) > MaxFrame {
		return errLongFrame
	}
	_, err = s.conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	for i := 0; err == nil && i < len(contents); i++ {
		_, err = io.CopyN(s.conn, contents[i], int64(f.Sizes[i]))
	}
	if err != nil {
		return ErrLost
	}
	return nil
}

// Receive decodes the next frame into what value points to, which may be nil. It returns the other side's failure as its own.
func (s *Stream) Receive(value any) error {
	var length uint32
	if binary.Read(s.conn, binary.BigEndian, &length) != nil {
		return ErrLost
	} else if length > MaxFrame {
		return errLongFrame
	}
	var data bytes.Buffer
	if _, err := io.CopyN(&data, s.conn, int64(length)); err != nil {
		return ErrLost
	}
	var f frame
	err := json.Unmarshal(data.Bytes(), &f)
	if f.Error != nil {
		return fault.Or(cmp.Or(f.Code, fault.Failed), &control.Error{Exit: max(f.Error.Exit, control.Failed), Message: f.Error.Message})
	} else if err == nil && value != nil {
		err = json.Unmarshal(f.Body, value)
	}
	if err != nil {
		return fmt.Errorf("cannot read what the other computer sent: %w", err)
	}
	respell(value, s.link.Computer)
	return s.receiveFiles(f, value)
}

// receiveFiles replaces every marked path, so that the other side can name no file of this computer's.
func (s *Stream) receiveFiles(f frame, value any) error {
	paths := marked(value, fileMark)
	if err := f.checkFiles(); err != nil {
		return err
	} else if len(paths) != len(f.Sizes) || len(paths) > 0 && s.Dir == "" {
		return errors.New("the other computer named files that it did not send, or sent some unasked")
	}
	var failed error
	for i, path := range paths {
		content := &io.LimitedReader{R: s.conn, N: int64(f.Sizes[i])}
		saved, err := s.save(path.String(), content)
		if _, _ = io.Copy(io.Discard, content); content.N > 0 {
			return ErrLost
		} else if path.SetString(saved); err != nil {
			failed = fault.New(CodeLater, "cannot save a file from the other computer: %v", err)
		}
	}
	return failed
}

// save puts a new file in a folder of its own. It keeps its name, if this system can have that.
func (s *Stream) save(theirs string, content *io.LimitedReader) (string, error) {
	part, err := files.Create(s.Dir, "*.part", func(file *os.File) error {
		_, err := io.CopyN(file, content, content.N)
		return err
	})
	dir := strings.TrimSuffix(part, ".part")
	if err == nil {
		err = os.Mkdir(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	name := theirs[strings.LastIndexAny(theirs, `/\`)+1:]
	if filepath.IsLocal(name) && name != "." && os.Rename(part, filepath.Join(dir, name)) == nil {
		return filepath.Join(dir, name), nil
	}
	return filepath.Join(dir, "file"), os.Rename(part, filepath.Join(dir, "file"))
}
