package lua51

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The layout of an instruction is opcode:6, A:8, C:9, B:9. C and B together are Bx.
const (
	maxB        = 1<<9 - 1
	maxBx       = 1<<18 - 1
	jumpBias    = maxBx >> 1
	constantBit = 1 << 8 // marks an operand as a constant rather than a register
	allResults  = -1
)

func decode(instruction uint32) (op, a, b, c int) {
	i := int(instruction & (1<<26 - 1))
	return int(instruction >> 26), i >> 18, i & maxB, i >> 9 & maxB
}

// generator writes the code of one function. Local number i lives in register i. Every expression is computed
// in fresh registers above the locals, so no variable changes before its assignment is complete.
type generator struct {
	*unit
	parent    *generator
	proto     *lua.FunctionProto
	constants map[lua.LValue]int
	locals    []local
	upvalues  []string
	free      int // the first unused register
	loop      *loop
}

type local struct {
	name     string
	captured bool
}

type loop struct {
	locals int // how many were in scope before it
	breaks []int
}

func (u *unit) function(parent *generator, e *ast.FunctionExpr) *generator {
	proto := &lua.FunctionProto{LineDefined: e.Line(), LastLineDefined: e.LastLine()}
	u.protos = append(u.protos, proto)
	g := &generator{unit: u, parent: parent, proto: proto, constants: map[lua.LValue]int{}}
	g.declare(e.ParList.Names...)
	proto.NumParameters = uint8(len(g.locals))
	if e.ParList.HasVargs {
		proto.IsVarArg = lua.VarArgIsVarArg
	}
	g.statements(e.Stmts)
	g.emit(lua.OP_RETURN, 0, 1, 0)
	proto.NumUpvalues = uint8(len(g.upvalues))
	return g
}

func (g *generator) here() int { return len(g.proto.Code) }

func (g *generator) word(w uint32) int {
	g.proto.Code = append(g.proto.Code, w)
	g.proto.DbgSourcePositions = append(g.proto.DbgSourcePositions, max(g.line, 1))
	if g.here() > jumpBias {
		g.fail("function is too long")
	}
	return g.here() - 1
}

// emit appends an instruction and returns its position. For those that take Bx, b is Bx and c is zero.
func (g *generator) emit(op, a, b, c int) int {
	return g.word(uint32(op)<<26 | uint32(a<<18|c<<9|b))
}

// note records how the last instruction's operands are spelled, for error messages.
func (g *generator) note(names ...string) {
	for _, name := range names {
		g.proto.DbgCalls = append(g.proto.DbgCalls, lua.DbgCall{Name: name, Pc: g.here() - 1})
	}
}

func (g *generator) jump() int { return g.emit(lua.OP_JMP, 0, 0, 0) }

// aim points jumps at a target.
func (g *generator) aim(target int, jumps ...int) {
	for _, pc := range jumps {
		g.proto.Code[pc] |= uint32(target - pc - 1 + jumpBias)
	}
}

// reserve frees the registers from first up, then takes n of them.
func (g *generator) reserve(first, n int) int {
	if g.free = first + n; g.free > maxRegisters {
		g.fail("function or expression too complex")
	}
	g.proto.NumUsedRegisters = max(g.proto.NumUsedRegisters, uint8(g.free))
	return first
}

func (g *generator) constant(v lua.LValue) int {
	if _, ok := g.constants[v]; !ok {
		g.constants[v] = len(g.proto.Constants)
		g.proto.Constants = append(g.proto.Constants, v)
	}
	return g.constants[v]
}

func (g *generator) pushConstant(v lua.LValue) int {
	r := g.reserve(g.free, 1)
	g.emit(lua.OP_LOADK, r, g.constant(v), 0)
	return r
}

// declare names the registers that follow the last local.
func (g *generator) declare(names ...string) {
	for _, name := range names {
		g.locals = append(g.locals, local{name: name})
	}
	if len(g.locals) > maxLocals {
		g.fail("function has more than %d local variables", maxLocals)
	}
	g.reserve(0, len(g.locals))
}

// detach gives closures their own copy of the locals from first up.
func (g *generator) detach(first int) {
	if slices.ContainsFunc(g.locals[first:], func(l local) bool { return l.captured }) {
		g.emit(lua.OP_CLOSE, first, 0, 0)
	}
}

func (g *generator) endScope(first int) {
	g.detach(first)
	g.locals, g.free = g.locals[:first], first
}

// resolve returns the instruction that reads a variable (OP_MOVE, OP_GETUPVAL or OP_GETGLOBAL) and its operand.
func (g *generator) resolve(name string) (op, index int) {
	for i, l := range slices.Backward(g.locals) {
		if l.name == name {
			return lua.OP_MOVE, i
		}
	}
	if i := slices.Index(g.upvalues, name); i >= 0 {
		return lua.OP_GETUPVAL, i
	}
	if g.parent == nil {
		return lua.OP_GETGLOBAL, g.global(name)
	}
	switch op, index = g.parent.resolve(name); op {
	case lua.OP_GETGLOBAL:
		return op, index
	case lua.OP_MOVE:
		g.parent.locals[index].captured = true
	}
	if g.upvalues = append(g.upvalues, name); len(g.upvalues) > maxUpvalues {
		g.fail("function has more than %d upvalues", maxUpvalues)
	}
	return lua.OP_GETUPVAL, len(g.upvalues) - 1
}

// spell returns the kind and name of the variable that an expression reads, if it is one.
func (g *generator) spell(e ast.Expr) (kind, name string) {
	switch e := e.(type) {
	case *ast.IdentExpr:
		switch op, _ := g.resolve(e.Value); op {
		case lua.OP_MOVE:
			return "local", e.Value
		case lua.OP_GETUPVAL:
			return "upvalue", e.Value
		}
		return "global", e.Value
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok && key.Value != "" {
			return "field", key.Value
		}
		return "field", "?"
	}
	return "", "?"
}

func (g *generator) describe(e ast.Expr) string { return describe(g.spell(e)) }

func describe(kind, name string) string {
	if kind == "" {
		return ""
	}
	return kind + " '" + name + "'"
}
