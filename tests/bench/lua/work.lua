return function(arg)
  if not arg.a then return arg end
  return arg.a + arg.b
end
