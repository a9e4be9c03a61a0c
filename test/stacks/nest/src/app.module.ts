import { Controller, Get, Module } from '@nestjs/common';

@Controller()
class HomeController {
  @Get()
  home() {
    return 'Home';
  }
}

@Module({ controllers: [HomeController] })
export class AppModule {}
