package config

import "testing"

func FuzzLine(f *testing.F) {
	for _, line := range []string{`A=b # c`, `export A = 'b c'`, `A="b\n"`, `A=C:\x $y`, "A=“b”", `=`, `A='`} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		key, value, err := parseLine(line)
		if err != nil || key == "" {
			return
		}
		written, err := formatLine(key, value)
		if err != nil {
			return
		}
		if _, again, err := parseLine(written); err != nil || again != value {
			t.Errorf("%q is written as %q, which reads as %q (%v)", value, written, again, err)
		}
	})
}
