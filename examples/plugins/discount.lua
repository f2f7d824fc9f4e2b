---@param order { items: integer, cents: integer }
return function(order)
  if order.items >= 10 then order.cents = order.cents * 9 // 10 end
  return order
end
