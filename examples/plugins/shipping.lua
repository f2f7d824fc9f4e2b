---@param order { items: integer, cents: integer }
return function(order)
  order.cents = order.cents + 25 * order.items
  return order
end
