-- A plug-in with a bug: the price steps over zero, and the loop never ends.
---@param order { items: integer, cents: integer }
return function(order)
  while order.cents ~= 0 do
    order.cents = order.cents - 7
  end
  return order
end
