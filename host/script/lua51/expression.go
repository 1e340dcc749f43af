package lua51

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// literal returns the value of a string or number literal, and nil for any other expression.
func (g *generator) literal(e ast.Expr) lua.LValue {
	switch e := e.(type) {
	case *ast.StringExpr:
		return lua.LString(e.Value)
	case *ast.NumberExpr:
		n, ok := parseNumber(e.Value)
		if !ok {
			g.fail("malformed number near '%s'", strings.TrimSpace(e.Value))
		}
		return lua.LNumber(n)
	}
	return nil
}

// register returns a register that holds e: a local's own, or a fresh one.
func (g *generator) register(e ast.Expr) int {
	if name, ok := e.(*ast.IdentExpr); ok {
		if op, index := g.resolve(name.Value); op == lua.OP_MOVE {
			return index
		}
	}
	return g.push(e)
}

// operand is register for the instructions that also accept a constant.
func (g *generator) operand(e ast.Expr) int {
	if v := g.literal(e); v != nil && g.constant(v) < constantBit {
		return g.constant(v) | constantBit
	}
	return g.register(e)
}

// push computes one value in the first free register, which it takes and returns.
func (g *generator) push(e ast.Expr) int {
	if v := g.literal(e); v != nil {
		return g.pushConstant(v)
	}
	defer g.enter(e)()
	r := g.free
	switch e := e.(type) {
	case *ast.NilExpr:
		g.emit(lua.OP_LOADNIL, r, r, 0)
	case *ast.TrueExpr:
		g.emit(lua.OP_LOADBOOL, r, 1, 0)
	case *ast.FalseExpr:
		g.emit(lua.OP_LOADBOOL, r, 0, 0)
	case *ast.IdentExpr:
		op, index := g.resolve(e.Value)
		g.emit(op, r, index, 0)
	case *ast.AttrGetExpr:
		g.emit(lua.OP_GETTABLE, r, g.register(e.Object), g.operand(e.Key))
		g.note(g.describe(e.Object))
	case *ast.ArithmeticOpExpr:
		g.emit(lua.OP_ADD+strings.Index(arithmeticSigns, e.Operator), r, g.operand(e.Lhs), g.operand(e.Rhs))
		g.note(g.describe(e.Lhs), g.describe(e.Rhs))
	case *ast.UnaryMinusOpExpr:
		g.unary(lua.OP_UNM, r, e.Expr)
	case *ast.UnaryNotOpExpr:
		g.unary(lua.OP_NOT, r, e.Expr)
	case *ast.UnaryLenOpExpr:
		g.pushConstant(lengthOperator)
		g.push(e.Expr)
		g.emit(lua.OP_CALL, r, 2, 2)
		g.note("#", g.describe(e.Expr))
	case *ast.RelationalOpExpr:
		holds := g.jumpIf(true, e)
		g.emit(lua.OP_LOADBOOL, r, 0, 1)
		g.aim(g.emit(lua.OP_LOADBOOL, r, 1, 0), holds...)
	case *ast.LogicalOpExpr:
		g.emit(lua.OP_TEST, g.push(e.Lhs), 0, bit(e.Operator == "or"))
		decided := g.jump()
		g.free = r
		g.push(e.Rhs)
		g.aim(g.here(), decided)
	case *ast.StringConcatOpExpr:
		g.concat(e)
	case *ast.TableExpr:
		g.table(e)
	case *ast.FunctionExpr:
		g.closure(e)
	default:
		g.pushResults(e, 1)
	}
	return g.reserve(r, 1)
}

func (g *generator) unary(op, r int, e ast.Expr) {
	g.emit(op, r, g.register(e), 0)
	g.note(g.describe(e))
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// expands reports whether e yields all its values when it ends a list.
func expands(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// pushResults pushes n values, or allResults, of a call or of `...`.
func (g *generator) pushResults(e ast.Expr, n int) {
	defer g.enter(e)()
	r := g.free
	if call, ok := e.(*ast.FuncCallExpr); ok {
		g.call(call, n)
	} else if g.proto.IsVarArg == 0 {
		g.fail("cannot use '...' outside a vararg function")
	} else {
		g.emit(lua.OP_VARARG, r, n+1, 0)
	}
	g.reserve(r, max(n, 0))
}

// pushAll pushes a list and returns its length, or allResults when only the running program knows it.
func (g *generator) pushAll(list []ast.Expr) int {
	for i, e := range list {
		if i == len(list)-1 && expands(e) {
			g.pushResults(e, allResults)
			return allResults
		}
		g.push(e)
	}
	return len(list)
}

// pushExactly pushes a list, cut or padded to n values, and returns the register of the first.
func (g *generator) pushExactly(list []ast.Expr, n int) int {
	first := g.free
	for i, e := range list {
		if i == len(list)-1 && expands(e) {
			g.pushResults(e, max(n-i, 0))
		} else {
			g.push(e)
		}
	}
	if g.free < first+n {
		g.emit(lua.OP_LOADNIL, g.free, first+n-1, 0)
	}
	return g.reserve(first, n)
}

func (g *generator) call(e *ast.FuncCallExpr, results int) {
	r := g.free
	kind, name := "method", e.Method
	if e.Func != nil {
		kind, name = g.spell(e.Func)
		g.push(e.Func)
	} else {
		g.emit(lua.OP_SELF, r, g.register(e.Receiver), g.pushConstant(lua.LString(e.Method)))
		g.note(g.describe(e.Receiver))
		g.reserve(r, 2)
	}
	size := 0
	if g.pushAll(e.Args) != allResults {
		size = g.free - r
	}
	g.emit(lua.OP_CALL, r, size, results+1)
	g.note(name, describe(kind, name))
}

// concat calls a Go function, because the VM's own instruction misprints numbers and has no size limit.
func (g *generator) concat(e ast.Expr) {
	r := g.pushConstant(concatOperator)
	notes := []string{".."}
	for e != nil {
		part := e
		e = nil
		if chain, ok := part.(*ast.StringConcatOpExpr); ok {
			part, e = chain.Lhs, chain.Rhs
		}
		g.push(part)
		notes = append(notes, g.describe(part))
	}
	g.emit(lua.OP_CALL, r, g.free-r, 2)
	g.note(notes...)
}

func (g *generator) table(e *ast.TableExpr) {
	items := 0
	for _, field := range e.Fields {
		items += bit(field.Key == nil)
	}
	r := g.reserve(g.free, 1)
	// Without a size, the first string key would allocate room for 32.
	g.emit(lua.OP_NEWTABLE, r, min(items, maxB), min(max(len(e.Fields)-items, bit(items == 0)), maxB))
	batch := 0
	flush := func(n int) {
		if batch++; batch <= maxB {
			g.emit(lua.OP_SETLIST, r, n, batch)
		} else {
			g.emit(lua.OP_SETLIST, r, n, 0)
			g.word(uint32(batch))
		}
		g.free = r + 1
	}
	for i, field := range e.Fields {
		switch top := g.free; {
		case field.Key != nil:
			g.emit(lua.OP_SETTABLE, r, g.operand(field.Key), g.operand(field.Value))
			g.free = top
		case i == len(e.Fields)-1 && expands(field.Value):
			g.pushResults(field.Value, allResults)
			flush(0)
		case g.push(field.Value)-r == lua.FieldsPerFlush:
			flush(lua.FieldsPerFlush)
		}
	}
	if pending := g.free - r - 1; pending > 0 {
		flush(pending)
	}
}

func (g *generator) closure(e *ast.FunctionExpr) {
	inner := g.function(g, e)
	g.emit(lua.OP_CLOSURE, g.free, len(g.proto.FunctionPrototypes), 0)
	g.proto.FunctionPrototypes = append(g.proto.FunctionPrototypes, inner.proto)
	for _, name := range inner.upvalues {
		op, index := g.resolve(name)
		g.emit(op, 0, index, 0)
	}
}

// jumpIf returns jumps, yet to be aimed, that are taken when the truth of e is want.
func (g *generator) jumpIf(want bool, e ast.Expr) []int {
	defer g.enter(e)()
	defer g.reserve(g.free, 0)
	switch e := e.(type) {
	case *ast.UnaryNotOpExpr:
		return g.jumpIf(!want, e.Expr)
	case *ast.LogicalOpExpr:
		if want == (e.Operator == "or") {
			return append(g.jumpIf(want, e.Lhs), g.jumpIf(want, e.Rhs)...)
		}
		decided := g.jumpIf(!want, e.Lhs)
		jumps := g.jumpIf(want, e.Rhs)
		g.aim(g.here(), decided...)
		return jumps
	case *ast.RelationalOpExpr:
		op, left, right := lua.OP_EQ, g.operand(e.Lhs), g.operand(e.Rhs)
		switch e.Operator {
		case "~=":
			want = !want
		case "<", ">":
			op = lua.OP_LT
		case "<=", ">=":
			op = lua.OP_LE
		}
		if e.Operator[0] == '>' {
			left, right = right, left
		}
		g.emit(op, bit(want), left, right)
	default:
		g.emit(lua.OP_TEST, g.register(e), 0, bit(want))
	}
	return []int{g.jump()}
}
