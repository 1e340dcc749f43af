package lua51

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxSource    = 4 << 20
	maxNesting   = 2000 // of blocks and expressions; each elseif is a level
	maxLocals    = 200
	maxRegisters = 250
	maxUpvalues  = 255
	maxGlobals   = 10000
)

// Compile turns a script file into a function that any number of states may share.
// The name appears in errors, which are *Error. With a Coverage, the function counts the lines it runs.
func Compile(name string, source []byte, cover *Coverage) (*lua.FunctionProto, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, &Error{File: name, Line: 1, Message: err.Error()}
	}
	if !utf8.Valid(text) {
		line := 1 + slices.IndexFunc(bytes.Split(text, []byte("\n")), func(line []byte) bool { return !utf8.Valid(line) })
		return nil, &Error{File: name, Line: line, Message: "this line is not UTF-8: save the file as UTF-8"}
	}
	if bytes.HasPrefix(text, []byte("#")) {
		text = append([]byte("-- "), text...)
	}
	return compile(name, text, cover)
}

func compile(name string, text []byte, cover *Coverage) (proto *lua.FunctionProto, err error) {
	if len(text) > maxSource {
		return nil, &Error{File: name, Line: 1, Message: fmt.Sprintf("script is larger than %d MiB", maxSource>>20)}
	}
	stmts, err := parse.Parse(bytes.NewReader(text), name)
	if err != nil {
		return nil, syntaxError(name, text, err)
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			proto, err = nil, r
		default:
			panic(r)
		}
	}()
	u := &unit{name: name, cover: cover, globals: map[string]int{}}
	proto = u.function(nil, &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: stmts}).proto
	return proto, u.link()
}

func syntaxError(name string, text []byte, err error) *Error {
	syntax, ok := errors.AsType[*parse.Error](err)
	if !ok {
		return &Error{File: name, Line: 1, Message: err.Error()}
	}
	if syntax.Pos.Line == parse.EOF {
		return &Error{File: name, Line: bytes.Count(text, []byte("\n")) + 1, Message: syntax.Message + " near '<eof>'"}
	}
	line := syntax.Pos.Line
	if syntax.Pos.Column == 0 { // the scanner has consumed the line break that ends an open string
		line--
	}
	token, _, _ := strings.Cut(syntax.Token, "\n")
	return &Error{File: name, Line: line, Message: fmt.Sprintf("%s near '%.40s'", syntax.Message, token)}
}

// unit is one file being compiled.
type unit struct {
	name    string
	cover   *Coverage
	globals map[string]int
	protos  []*lua.FunctionProto
	line    int
	nesting int
}

func (u *unit) fail(format string, args ...any) {
	panic(&Error{File: u.name, Line: u.line, Message: fmt.Sprintf(format, args...)})
}

// enter moves to a node's line, and returns the function that moves back.
func (u *unit) enter(node ast.PositionHolder) (leave func()) {
	outer := u.line
	u.line = node.Line()
	if u.nesting++; u.nesting > maxNesting {
		u.fail("chunk has too many syntax levels")
	}
	return func() { u.line, u.nesting = outer, u.nesting-1 }
}

func (u *unit) global(name string) int {
	if _, ok := u.globals[name]; !ok {
		if len(u.globals) == maxGlobals {
			u.fail("script names more than %d globals", maxGlobals)
		}
		u.globals[name] = len(u.globals)
	}
	return u.globals[name]
}

// link gives every function the names of the file's globals. The VM reads them from a private field that
// only lua.Compile fills, so each function starts as a copy of a compiled list of those names.
func (u *unit) link() error {
	list := make([]ast.Stmt, len(u.globals))
	for name, i := range u.globals {
		list[i] = &ast.ReturnStmt{Exprs: []ast.Expr{&ast.StringExpr{Value: name}}}
	}
	names, err := lua.Compile(list, u.name)
	if err != nil {
		return &Error{File: u.name, Line: 1, Message: err.Error()}
	}
	for _, p := range u.protos {
		own := *p
		*p = *names
		p.LineDefined, p.LastLineDefined = own.LineDefined, own.LastLineDefined
		p.NumUpvalues, p.NumParameters, p.IsVarArg = own.NumUpvalues, own.NumParameters, own.IsVarArg
		p.NumUsedRegisters = own.NumUsedRegisters + 1 // a tail call drops the last register
		p.Code, p.Constants, p.FunctionPrototypes = own.Code, own.Constants, own.FunctionPrototypes
		p.DbgSourcePositions, p.DbgCalls = own.DbgSourcePositions, own.DbgCalls
	}
	return nil
}
