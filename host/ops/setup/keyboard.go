package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	// A paste of several lines arrives faster than this, and must not be left for the shell to run or show.
	pasteGap = 250 * time.Millisecond
	maxPaste = 64 << 10
)

// ErrCancelled means that the user has ended the questions.
var ErrCancelled = errors.New("setup was cancelled")

// keyboard reads the terminal only when asked, so that the console can have it afterwards.
type keyboard struct {
	reading chan string // a read in progress, closed at the end of input
}

// keys is shared by all questions, since one may leave a read in progress.
var keys keyboard

// readLine reads a line as the terminal edits and shows it.
func (k *keyboard) readLine(ctx context.Context, prompt string) (line string, _ error) {
	fmt.Print(prompt)
	for !strings.ContainsAny(line, "\r\n") {
		select {
		case <-ctx.Done():
			return "", ErrCancelled
		case more, open := <-k.next():
			if k.reading = nil; !open {
				fmt.Println()
				return "", ErrCancelled
			}
			line += more
		}
	}
	return strings.TrimSpace(line), nil
}

// Confirm asks for a yes or a no. Enter gives usual.
func Confirm(ctx context.Context, question string, usual bool) (bool, error) {
	for {
		answer, err := keys.readLine(ctx, question+map[bool]string{true: " [Y/n] ", false: " [y/N] "}[usual])
		switch strings.ToLower(answer) {
		case "":
			return usual && err == nil, err
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
	}
}

// readHidden reads a line, or a paste of several, without showing it.
func (k *keyboard) readHidden(ctx context.Context, prompt string) (string, error) {
	fd := int(os.Stdin.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer fmt.Println()
	defer func() { _ = term.Restore(fd, before) }()
	fmt.Print(prompt)

	var typed []rune
	var quiet <-chan time.Time
	for len(typed) < maxPaste {
		select {
		case <-quiet:
			return strings.TrimSpace(string(typed)), nil
		case <-ctx.Done():
			return "", ErrCancelled
		case pressed, open := <-k.next():
			if k.reading = nil; !open || strings.ContainsAny(pressed, "\x03\x04") {
				return "", ErrCancelled
			}
			typed = edit(typed, pressed)
			if strings.ContainsAny(string(typed), "\r\n") {
				if strings.TrimSpace(string(typed)) == "" {
					return "", nil
				}
				quiet = time.After(pasteGap)
			}
		}
	}
	return "", errors.New("that is far too long for a token")
}

func edit(typed []rune, pressed string) []rune {
	for _, key := range pressed {
		if key == '\b' || key == 0x7f {
			typed = typed[:max(0, len(typed)-1)]
		} else {
			typed = append(typed, key)
		}
	}
	return typed
}

func (k *keyboard) next() <-chan string {
	if k.reading == nil {
		reading := make(chan string, 1)
		k.reading = reading
		go func() {
			defer close(reading)
			buffer := make([]byte, 4096)
			if n, _ := io.ReadAtLeast(os.Stdin, buffer, 1); n > 0 {
				reading <- string(buffer[:n])
			}
		}()
	}
	return k.reading
}
