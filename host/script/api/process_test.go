package api

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// TestProcessChild is the program that TestProcessModule runs.
func TestProcessChild(*testing.T) {
	switch os.Getenv("PROCESS_CHILD") {
	case "report":
		dir, _ := os.Getwd()
		fmt.Printf("%s|%s|%s", filepath.Base(dir), flag.Arg(0), os.Getenv("TELEGRAM_BOT_TOKEN"))
		_, _ = io.Copy(os.Stderr, os.Stdin)
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	}
}

func TestProcessModule(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const child = `args = { arg[1], "-test.run=^TestProcessChild$", "$HOME; *" }`
	checkLua(t, basicEnv(t), [][2]string{
		{`process.run { ` + child + `, env = { PROCESS_CHILD = "report" }, stdin = "in" }`, `{"code":3,"stderr":"in","stdout":"workspace|$HOME; *|","truncated":false}`},
		{`process.run { ` + child + `, env = { PROCESS_CHILD = "report" }, dir = "../lua" }.stdout`, `"lua|$HOME; *|"`},
		{`process.run { ` + child + `, env = { PROCESS_CHILD = "hang" }, timeout = "50ms" }`, `failed: timeout`},
		{`process.run { ` + child + `, dir = "absent" }`, `failed: not_found`},
		{`process.run { ` + child + `, env = { ["A=B"] = "" } }`, `raised: cannot name a variable`},
		{`process.run { args = { "./absent" } }`, `failed: not_found`},
		{`process.run { args = {} }`, `raised: options.args is empty`},
		{`process.run { args = "ls -l" }`, `raised: options.args must be a table`},
	}, self)
}
