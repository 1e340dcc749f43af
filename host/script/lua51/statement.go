package lua51

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

func (g *generator) statements(list []ast.Stmt) {
	for i, s := range list {
		leave := g.enter(s)
		if g.cover != nil && (i == 0 || list[i-1].Line() != s.Line()) {
			g.countLine()
		}
		g.statement(s)
		g.free = len(g.locals)
		leave()
	}
}

func (g *generator) countLine() {
	hits := g.cover.counter(g.name, g.line)
	g.free = g.pushConstant(builtin(func(*lua.LState) int { hits.Add(1); return 0 }))
	g.emit(lua.OP_CALL, g.free, 1, 1)
}

// block compiles statements in a scope of their own, which starts with the given variables.
func (g *generator) block(list []ast.Stmt, names ...string) {
	outer := len(g.locals)
	g.declare(names...)
	g.statements(list)
	g.endScope(outer)
}

func (g *generator) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.AssignStmt:
		g.assign(s.Lhs, s.Rhs)
	case *ast.LocalAssignStmt:
		g.localAssign(s)
	case *ast.FuncCallStmt:
		g.pushResults(s.Expr, 0)
	case *ast.FuncDefStmt:
		g.define(s)
	case *ast.DoBlockStmt:
		g.block(s.Stmts)
	case *ast.IfStmt:
		g.ifElse(s)
	case *ast.WhileStmt:
		g.inLoop(func() { g.while(s) })
	case *ast.RepeatStmt:
		g.inLoop(func() { g.repeat(s) })
	case *ast.NumberForStmt:
		g.inLoop(func() { g.numericFor(s) })
	case *ast.GenericForStmt:
		g.inLoop(func() { g.genericFor(s) })
	case *ast.BreakStmt:
		if g.loop == nil {
			g.fail("no loop to break")
		}
		g.detach(g.loop.locals)
		g.loop.breaks = append(g.loop.breaks, g.jump())
	case *ast.ReturnStmt:
		g.returns(s.Exprs)
	default:
		g.fail("Lua 5.1 has no goto or labels")
	}
}

func (g *generator) localAssign(s *ast.LocalAssignStmt) {
	if s.LastLine() == 0 {
		g.pushExactly(s.Exprs, len(s.Names))
		g.declare(s.Names...)
		return
	}
	// Only `local function f` has a last line, and only there is f in scope inside the function.
	g.declare(s.Names...)
	g.free--
	g.push(s.Exprs[0])
}

func (g *generator) define(s *ast.FuncDefStmt) {
	target := s.Name.Func
	if target == nil {
		target = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}
		s.Func.ParList.Names = append([]string{"self"}, s.Func.ParList.Names...)
	}
	g.assign([]ast.Expr{target}, []ast.Expr{s.Func})
}

func (g *generator) assign(targets, values []ast.Expr) {
	object, key := g.register, g.operand
	if len(targets) > 1 { // a later target may be the local that an earlier one indexes with
		object, key = g.push, g.push
	}
	places := make([][2]int, len(targets))
	for i, target := range targets {
		if field, ok := target.(*ast.AttrGetExpr); ok {
			places[i] = [2]int{object(field.Object), key(field.Key)}
		}
	}
	first := g.pushExactly(values, len(targets))
	for i := len(targets) - 1; i >= 0; i-- {
		switch target := targets[i].(type) {
		case *ast.AttrGetExpr:
			g.emit(lua.OP_SETTABLE, places[i][0], places[i][1], first+i)
			g.note(g.describe(target.Object))
		case *ast.IdentExpr:
			g.store(target.Value, first+i)
		}
	}
}

func (g *generator) store(name string, r int) {
	switch op, index := g.resolve(name); op {
	case lua.OP_MOVE:
		g.emit(lua.OP_MOVE, index, r, 0)
	case lua.OP_GETUPVAL:
		g.emit(lua.OP_SETUPVAL, r, index, 0)
	default:
		g.emit(lua.OP_SETGLOBAL, r, index, 0)
	}
}

func (g *generator) returns(values []ast.Expr) {
	first := g.free
	n := g.pushAll(values)
	if len(values) == 1 && n == allResults {
		if op, a, b, _ := decode(g.proto.Code[g.here()-1]); op == lua.OP_CALL {
			g.proto.Code[g.here()-1] = uint32(lua.OP_TAILCALL)<<26 | uint32(a<<18|b)
		}
	}
	g.emit(lua.OP_RETURN, first, n+1, 0)
}

func (g *generator) ifElse(s *ast.IfStmt) {
	skip := g.jumpIf(false, s.Condition)
	g.block(s.Then)
	if len(s.Else) > 0 {
		end := g.jump()
		g.aim(g.here(), skip...)
		g.block(s.Else)
		skip = []int{end}
	}
	g.aim(g.here(), skip...)
}

func (g *generator) inLoop(body func()) {
	outer := g.loop
	g.loop = &loop{locals: len(g.locals)}
	body()
	g.endScope(g.loop.locals)
	g.aim(g.here(), g.loop.breaks...)
	g.loop = outer
}

func (g *generator) while(s *ast.WhileStmt) {
	top := g.here()
	exits := g.jumpIf(false, s.Condition)
	g.block(s.Stmts)
	g.aim(top, g.jump())
	g.aim(g.here(), exits...)
}

func (g *generator) repeat(s *ast.RepeatStmt) {
	top := g.here()
	g.statements(s.Stmts)
	exits := g.jumpIf(true, s.Condition)
	g.detach(g.loop.locals)
	g.aim(top, g.jump())
	g.aim(g.here(), exits...)
}

func (g *generator) numericFor(s *ast.NumberForStmt) {
	step := s.Step
	if step == nil {
		step = &ast.NumberExpr{Value: "1"}
	}
	first := g.pushConstant(forOperator)
	g.pushExactly([]ast.Expr{s.Init, s.Limit, step}, 3)
	g.emit(lua.OP_CALL, first, 4, 4)
	g.declare("(index)", "(limit)", "(step)")
	prepare := g.emit(lua.OP_FORPREP, first, 0, 0)
	g.block(s.Stmts, s.Name)
	g.aim(g.here(), prepare)
	g.aim(prepare+1, g.emit(lua.OP_FORLOOP, first, 0, 0))
}

func (g *generator) genericFor(s *ast.GenericForStmt) {
	first := g.pushExactly(s.Exprs, 3)
	g.declare("(generator)", "(state)", "(control)")
	start := g.jump()
	g.block(s.Stmts, s.Names...)
	g.aim(g.here(), start)
	g.emit(lua.OP_TFORLOOP, first, 0, len(s.Names))
	g.aim(start+1, g.jump())
}
