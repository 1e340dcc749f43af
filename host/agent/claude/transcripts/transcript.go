package transcripts

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"bridge/host/agent/usage"
)

const (
	// bufferSize fits a core's own cache. Longer lines are decoded in pieces.
	bufferSize = 256 << 10
	// edgeSize is how much of each end of a file is compared to tell an append from a rewrite.
	edgeSize = 4 << 10
)

// stamp changes whenever a file does.
type stamp struct {
	Size, Modified int64
	Changed        int64 // of the inode, which no program can set back; 0 on Windows
	Identity       int64 // tells a file from one put in its place
}

// record is one message as one file has it.
type record struct {
	ID      uint64 // a hash of the message id, or 0 without one
	Request uint64 // the same of the request id
	At      int64  // Unix milliseconds
	Origin  uint32 // index into the transcript's origins
	Flags   uint16
	repeat  bool // set by markRepeats, and not cached
	Counts
}

// The flags of a record.
const (
	sidechain = 1 << iota // a subagent's, or a side question's, which replays its parent's replies under new request ids
	streaming             // written before the reply ended, so its counts may not be final
)

// sameReply reports whether two records with one message id are copies. Some gateways give many replies the same
// id, and some send no request id either. Then only the size of the prompt tells them apart.
func (r *record) sameReply(other *record) bool {
	switch flags := r.Flags | other.Flags; {
	case flags&sidechain != 0:
		return true
	case r.Request != 0 && other.Request != 0:
		return r.Request == other.Request
	default:
		return flags&streaming != 0 || r.prompt() == other.prompt()
	}
}

// beats reports whether r is the better copy of a message: not a replay, or else the larger, or else the earlier.
func (r *record) beats(other *record) bool {
	if a, b := r.Flags&sidechain, other.Flags&sidechain; a != b {
		return a < b
	}
	if a, b := r.sum(), other.sum(); a != b {
		return a > b
	}
	return r.At < other.At
}

// origin is what many records of a file share.
type origin struct{ Model, Session, Dir string }

// transcript is all that is known of one file, and what the cache keeps. For that its fields, and theirs, are exported.
type transcript struct {
	Stamp   stamp
	Edges   uint32 // checksum of both ends of the file
	Dir     string // in a further source, the folder that a line has named
	Origins []origin
	Records []record

	// A last line without its newline may still grow, so reading resumes before it.
	Offset     int64 // where whole lines end
	Settled    int   // how many records came from whole lines
	Malformed  int   // whole lines that may have held usage
	Unfinished int   // 1 if the last line is incomplete and may hold usage
}

// reader reads transcripts, one at a time, reusing its buffers.
type reader struct {
	in      *bufio.Reader
	parser  lineParser
	source  *usage.Source // of the file, unless that is Claude Code's
	foreign usage.Line    // what that made of the last line
	origins map[origin]uint32
	edge    [edgeSize]byte
	read    *atomic.Int64 // bytes of lines, over all readers
}

func newReader(read *atomic.Int64) *reader {
	return &reader{in: bufio.NewReaderSize(nil, bufferSize), origins: map[origin]uint32{}, read: read}
}

// update reads a file as far as now says. If it has only grown since old, just the rest is read.
func (r *reader) update(ctx context.Context, path string, now stamp, old *transcript) (*transcript, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()

	t := &transcript{}
	if old != nil && now.Identity == old.Stamp.Identity && now.Size > old.Stamp.Size {
		if sum, err := r.edges(f, old.Stamp.Size); err == nil && sum == old.Edges {
			*t = *old
			t.Records, t.Unfinished = old.Records[:old.Settled], 0
		}
	}
	t.Stamp = now
	if t.Edges, err = r.edges(f, now.Size); err != nil {
		return nil, err
	}
	return t, r.readLines(ctx, io.NewSectionReader(f, t.Offset, now.Size-t.Offset), t)
}

// edges sums the start and the end of a file's first size bytes.
func (r *reader) edges(f io.ReaderAt, size int64) (sum uint32, err error) {
	for _, at := range slices.Compact([]int64{0, max(0, size-edgeSize)}) {
		n, err := f.ReadAt(r.edge[:min(size, edgeSize)], at)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, r.edge[:n])
	}
	return sum, nil
}

// readLines adds the lines of src to t.
func (r *reader) readLines(ctx context.Context, src io.Reader, t *transcript) error {
	r.in.Reset(src)
	clear(r.origins)
	for i, o := range t.Origins {
		r.origins[o] = uint32(i)
	}
	var read int64
	defer func() { r.read.Add(read) }()
	for {
		v, size, err := r.readLine(ctx)
		read += size
		whole := err == nil
		switch {
		case !whole && !errors.Is(err, io.EOF):
			return err
		case r.source != nil:
			r.addForeign(t, whole)
		case v == counted:
			r.addRecords(t, whole)
		case v == malformed && whole:
			t.Malformed++
		case v == malformed:
			t.Unfinished = 1
		}
		if !whole {
			return nil
		}
		t.Offset += size
		t.Settled = len(t.Records)
	}
}

// readLine parses the next line. The error is io.EOF if no newline ends it.
func (r *reader) readLine(ctx context.Context) (v verdict, size int64, err error) {
	start, err := r.in.ReadSlice('\n')
	if ctx.Err() != nil {
		return irrelevant, 0, ctx.Err()
	}
	if r.foreign = (usage.Line{}); r.source != nil && !errors.Is(err, bufio.ErrBufferFull) {
		r.foreign = r.source.Read(start)
		return irrelevant, int64(len(start)), err
	} else if !errors.Is(err, bufio.ErrBufferFull) {
		return r.parser.parse(start, nil), int64(len(start)), err
	}
	return r.readLongLine(ctx, start)
}

func (r *reader) readLongLine(ctx context.Context, start []byte) (v verdict, size int64, err error) {
	size, err = int64(len(start)), bufio.ErrBufferFull
	more := func() (piece []byte, last bool) {
		if err = ctx.Err(); err == nil {
			piece, err = r.in.ReadSlice('\n')
		}
		size += int64(len(piece))
		return piece, !errors.Is(err, bufio.ErrBufferFull)
	}
	if r.source == nil {
		v = r.parser.parse(start, more)
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		more()
	}
	return v, size, err
}

// addRecords turns the line just parsed into records of t: one for the reply, and one for each of its extras.
func (r *reader) addRecords(t *transcript, whole bool) {
	p := &r.parser
	rec := record{ID: hash(p.id), Request: hash(p.request), At: p.at.UnixMilli(), Origin: r.origin(t, p.model), Counts: p.Counts}
	if p.sidechain {
		rec.Flags |= sidechain
	}
	if p.streaming {
		rec.Flags |= streaming
	}
	t.add(rec, whole)
	for i, e := range p.extras {
		part := rec
		if part.Counts = e.Counts; len(e.model) > 0 {
			part.Origin = r.origin(t, e.model)
		}
		if rec.ID != 0 {
			part.ID = hash(fmt.Appendf(nil, "%s\x00%d", p.id, i))
		}
		t.add(part, whole)
	}
}

// addForeign adds the line just read from a further source.
func (r *reader) addForeign(t *transcript, whole bool) {
	line, used, p := r.foreign, r.foreign.Tokens, &r.parser
	counts := Counts{Input: used.Input, Output: used.Output, CacheCreation: used.CacheCreation, CacheRead: used.CacheRead}
	if t.Dir = cmp.Or(t.Dir, line.Dir); line.At.IsZero() {
		return
	} else if all := []int64{used.Input, used.Output, used.CacheCreation, used.CacheRead}; slices.Min(all) < 0 || slices.Max(all) > maxCount {
		t.Malformed++
		return
	}
	p.session, p.cwd = append(p.session[:0], r.source.Prefix+line.Session...), p.cwd[:0]
	t.add(record{ID: hash([]byte(line.ID)), At: line.At.UnixMilli(), Origin: r.origin(t, []byte(line.Model)), Counts: counts}, whole)
}

// hash shortens an id. Among a million, two share a hash once in 37 million histories.
func hash(id []byte) uint64 {
	if len(id) == 0 {
		return 0
	}
	h := fnv.New64a()
	_, _ = h.Write(id)
	return h.Sum64()
}

// origin finds or adds the origin of the line just parsed.
func (r *reader) origin(t *transcript, model []byte) uint32 {
	p := &r.parser
	i, known := r.origins[origin{string(model), string(p.session), string(p.cwd)}]
	if !known {
		o := origin{string(model), string(p.session), string(p.cwd)}
		i = uint32(len(t.Origins))
		r.origins[o] = i
		t.Origins = append(t.Origins, o)
	}
	return i
}

// add appends a record. A reply has a line for each content block, so neighbours are merged here,
// unless the line is not whole and may yet turn out otherwise.
func (t *transcript) add(rec record, whole bool) {
	n := len(t.Records)
	if !whole || n == 0 || rec.ID == 0 || t.Records[n-1].ID != rec.ID || !rec.sameReply(&t.Records[n-1]) {
		t.Records = append(t.Records, rec)
	} else if rec.beats(&t.Records[n-1]) {
		t.Records[n-1] = rec
	}
}
