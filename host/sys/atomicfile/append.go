package atomicfile

import (
	"errors"
	"io"
	"os"
)

// Append puts all of data on disk at the end of a file or, as on a full disk, none of it. open opens the file with a flag.
func Append(open func(flag int) (*os.File, error), data io.Reader) error {
	file, err := open(os.O_WRONLY | os.O_APPEND)
	if err != nil {
		return err
	}
	before, err := file.Stat()
	if err != nil {
		return errors.Join(err, file.Close())
	}
	written, err := io.Copy(file, data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil || written == 0 {
		return err
	}
	// Windows cannot shorten a file that is open for appending.
	file, failed := open(os.O_WRONLY)
	if failed != nil {
		return errors.Join(err, failed)
	}
	// What another program has added meanwhile must stay.
	if now, _ := file.Stat(); now != nil && now.Size() == before.Size()+written {
		failed = file.Truncate(before.Size())
	}
	return errors.Join(err, failed, file.Close())
}
