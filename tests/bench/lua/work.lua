return function(arg) return arg.a + arg.b end
